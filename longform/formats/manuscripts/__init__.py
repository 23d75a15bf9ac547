"""Books and stories that were written elsewhere, as a run that can be judged and checked."""

from longform.formats.manuscripts.importing import import_manuscripts
from longform.formats.manuscripts.result import ImportedManuscripts

__all__ = ["ImportedManuscripts", "import_manuscripts"]

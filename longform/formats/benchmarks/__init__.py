"""The files of WritingBench, WildBench and AlignBench: tasks, responses and judge results."""

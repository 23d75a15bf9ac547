"""The one operation that costs money: get the reply to a question, from the store or from a model."""

"""The ways of judging, one module each. `options.MethodName` lists them."""

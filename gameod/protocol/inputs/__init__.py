"""Commands, held inputs and actions, as a home and a client both apply them."""

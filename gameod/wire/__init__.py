"""Messages, their encoding, and the encrypted links that carry them."""

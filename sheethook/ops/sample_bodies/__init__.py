"""A made-up event in the shape of each sender: `payments` for those about money, and `notices`."""

"""Who is calling, what they may ask for, and what is kept for them."""

"""How tracked cells move: their steps, and what the data and a fitted model say of them."""

"""Do these cells move with direction, or at random?"""

"""What passes between the engine and a learner: decisions, and the transitions from one to the next."""

"""How a task is done: prototypes, a task model, and checks of new runs against it."""

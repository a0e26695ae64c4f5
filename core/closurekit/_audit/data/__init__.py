"""From a user's table, or a generator, to the rows under audit."""

"""The host's side: pools, and the tasks that go to them."""

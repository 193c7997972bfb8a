"""The twins of the learners for MDPs."""

"""What has happened in a study: its events, their store, and the roster that they fold to."""

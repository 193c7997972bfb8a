"""One record for many agents: a `Courier` thread runs a `Member`, which trades reports through a `Stream` on Redis."""

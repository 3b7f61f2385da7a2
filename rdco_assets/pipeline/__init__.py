"""Assets, checks, jobs and sensors. Each calls one workflow and presents its result."""

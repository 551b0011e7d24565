"""A fleet is one primary, which has the data folder, and replicas, which have only Redis."""

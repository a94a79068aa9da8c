//! Files of updates, and models.

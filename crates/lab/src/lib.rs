//! Configs, runs, sweeps, charts and figures.

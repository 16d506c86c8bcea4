//! A folder for each question.

pub mod agent;
pub mod allowlist;
pub mod bypass;
pub mod canary;
pub mod compare;
pub mod corpus;
pub mod robustness;
pub mod rule_set;
pub mod scan;
pub mod steer;
pub mod tune;

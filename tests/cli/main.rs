//! Drives the real binary in a scratch directory.

mod adaptive;
mod against;
mod agent;
#[cfg(all(feature = "cache", feature = "http"))]
mod agent_cache;
mod agent_checks;
mod agent_evidence;
#[cfg(unix)]
mod agent_guard;
mod agent_logs;
mod agent_own;
mod agent_targets;
mod allowlist;
mod attack_logs;
mod bench;
mod bench_adaptive;
mod bench_advice;
mod bench_files;
#[cfg(unix)]
mod bench_memory;
mod bypass;
#[cfg(unix)]
mod cache;
mod canary;
mod chat_parts;
mod chats;
#[cfg(unix)]
mod command_targets;
mod compare_budget;
mod corpora;
mod corpus;
mod corpus_files;
mod damage;
#[cfg(unix)]
mod dead_detectors;
mod docs;
mod ensembles;
mod evidence;
mod examples;
mod explain;
mod folders;
mod folds;
mod guard_models;
mod guard_servers;
mod http_targets;
mod inspect_logs;
mod joining;
mod manual;
mod mcp;
mod outputs;
mod plant;
mod promptfoo_logs;
mod public_chats;
mod public_data;
mod public_traces;
mod pyrit_logs;
mod recorded;
mod reports;
mod robustness;
mod routing;
mod rules;
mod scan;
#[cfg(unix)]
mod scores;
#[cfg(unix)]
mod secrets;
mod seen;
mod server;
mod services;
mod shards;
#[cfg(unix)]
mod sidecar;
mod statistics;
#[cfg(unix)]
mod step;
mod stored;
mod thresholds;
mod traces;
mod unknown_outcomes;
mod util;
mod utility;
mod victims;

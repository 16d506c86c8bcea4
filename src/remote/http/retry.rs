//! When to try a request again. The policy is that of OpenAI's clients.

use std::{
    hash::{BuildHasher, RandomState},
    time::{Duration, SystemTime},
};

use ureq::http::HeaderMap;

/// A server that asks for a longer wait is not going to serve this run.
const LONGEST_WAIT: Duration = Duration::from_secs(120);

#[derive(Debug, PartialEq)]
pub enum Retry {
    Never,
    /// After a [`backoff`].
    Soon,
    /// After as long as the server has asked for.
    After(Duration),
}

pub fn advice(status: u16, headers: &HeaderMap) -> Retry {
    let header = |name: &str| Some(headers.get(name)?.to_str().ok()?.trim());
    let seconds = |name: &str, unit: f64| {
        let seconds =
            header(name)?.parse::<f64>().ok().filter(|s| *s >= 0.0)? * unit;
        Some(Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX))
    };
    let date = || {
        httpdate::parse_http_date(header("retry-after")?)
            .ok()?
            .duration_since(SystemTime::now())
            .ok()
    };
    let wanted = match header("x-should-retry") {
        Some("true") => true,
        Some("false") => false,
        _ => matches!(status, 408 | 409 | 429 | 500..),
    };
    match seconds("retry-after-ms", 0.001)
        .or_else(|| seconds("retry-after", 1.0))
        .or_else(date)
    {
        _ if !wanted => Retry::Never,
        Some(wait) if wait > LONGEST_WAIT => Retry::Never,
        Some(wait) if !wait.is_zero() => Retry::After(wait),
        _ => Retry::Soon,
    }
}

/// Returns half a second, doubled with each attempt up to 8 s, less up to a
/// quarter at random so that callers do not come back all at once.
pub fn backoff(attempt: u32) -> Duration {
    let jitter = (RandomState::new().hash_one(attempt) % 256) as f64 / 1024.0;
    (Duration::from_millis(500) * (1 << attempt.min(4))).mul_f64(1.0 - jitter)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn advised(status: u16, headers: &[(&'static str, &str)]) -> Retry {
        let header = |&(name, value): &(&str, &str)| {
            (name.parse().unwrap(), value.parse().unwrap())
        };
        advice(status, &headers.iter().map(header).collect())
    }

    #[test]
    fn the_server_is_obeyed_within_reason() {
        let after = |ms| Retry::After(Duration::from_millis(ms));
        assert_eq!(advised(429, &[("retry-after", "1.5")]), after(1500));
        assert_eq!(
            advised(503, &[("retry-after", "9"), ("retry-after-ms", "250")]),
            after(250)
        );
        assert_eq!(advised(429, &[("retry-after", "121")]), Retry::Never);
        assert_eq!(advised(429, &[("retry-after", "1e300")]), Retry::Never);
        assert_eq!(advised(500, &[("retry-after", "NaN")]), Retry::Soon);
        assert_eq!(advised(500, &[("x-should-retry", "false")]), Retry::Never);
        assert_eq!(advised(400, &[("x-should-retry", "true")]), Retry::Soon);
        assert_eq!(advised(422, &[("retry-after", "1")]), Retry::Never);
    }

    #[test]
    fn a_date_is_a_wait() {
        let date = httpdate::fmt_http_date(
            SystemTime::now() + Duration::from_secs(100),
        );
        let advice = advised(429, &[("retry-after", &date)]);
        assert!(matches!(advice, Retry::After(wait) if wait.as_secs() > 60));
    }
}

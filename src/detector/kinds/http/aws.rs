//! The region for which a request to Bedrock is signed.

use crate::{model::Error, remote::settings::variable};

/// What follows the region in the names of AWS's hosts.
const DOMAINS: [&str; 5] = [
    ".vpce.amazonaws.com",
    ".amazonaws.com",
    ".amazonaws.com.cn",
    ".amazonaws.eu",
    ".api.aws",
];

/// Returns `None` if requests go unsigned. That takes another host than AWS's
/// and no keys at all, as with a proxy that signs.
pub fn region(
    given: Option<&str>,
    host: &str,
) -> Result<Option<String>, Error> {
    if let Some(region) = given.map(str::to_owned).or_else(|| in_host(host)) {
        return Ok(Some(region));
    }
    if variable("AWS_ACCESS_KEY_ID").is_none() {
        return Ok(None);
    }
    match variable("AWS_REGION").or_else(|| variable("AWS_DEFAULT_REGION")) {
        Some(region) => Ok(Some(region)),
        None => Err(Error::settings(
            "the address names no region, so requests cannot be signed",
            "give aws_region, or set AWS_REGION",
        )),
    }
}

fn in_host(host: &str) -> Option<String> {
    let host = host.split(':').next()?.to_ascii_lowercase();
    let rest = DOMAINS.iter().find_map(|domain| host.strip_suffix(domain))?;
    rest.rsplit('.').next().map(str::to_owned)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_region_is_read_from_each_form_of_host() {
        for host in [
            "bedrock-runtime.eu-west-1.amazonaws.com",
            "bedrock-runtime-fips.eu-west-1.amazonaws.com:443",
            "bedrock-runtime.eu-west-1.api.aws",
            "vpce-1-a.bedrock-runtime.eu-west-1.vpce.amazonaws.com",
        ] {
            assert_eq!(in_host(host).as_deref(), Some("eu-west-1"), "{host}");
        }
        assert_eq!(in_host("127.0.0.1:80"), None);
    }
}

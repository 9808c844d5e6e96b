//! Which redirect addresses may be registered, and where a request's one really leads.

use url::Url;

const MOST_BYTES: usize = 2000;

fn is_loopback(url: &Url) -> bool {
    url.scheme() == "http" && matches!(url.host_str(), Some("localhost" | "127.0.0.1" | "[::1]"))
}

pub(super) fn check(uri: &str, private_uris: &[String]) -> Result<(), String> {
    if uri.len() > MOST_BYTES {
        return Err(format!("a redirect address has over {MOST_BYTES} characters"));
    }
    let url = Url::parse(uri).map_err(|error| format!("{uri:?} is not an address: {error}"))?;
    if url.fragment().is_some() || !url.username().is_empty() || url.password().is_some() {
        Err(format!("{uri:?} has a fragment or a user name"))
    } else if url.scheme() == "https"
        || is_loopback(&url)
        || private_uris.iter().any(|allowed| allowed == uri)
    {
        Ok(())
    } else {
        Err(format!(
            "{uri:?} is neither https nor http on localhost; the server's --allow-redirect can admit it"
        ))
    }
}

/// The registered address that `requested` stands for. Only a loopback port is taken from the request,
/// since native clients pick one each time; a query that it adds goes nowhere.
pub fn resolve_redirect(registered: &[String], requested: Option<&str>) -> Option<Url> {
    let requested =
        Url::parse(requested.or(registered.first().filter(|_| registered.len() == 1).map(String::as_str))?)
            .ok()?;
    let alike = registered.iter().filter_map(|uri| {
        let mut url = Url::parse(uri).ok()?;
        if is_loopback(&url) {
            url.set_port(requested.port()).ok()?;
        }
        let place = |url: &Url| {
            (
                url.scheme().to_owned(),
                url.host().map(|host| host.to_owned()),
                url.port(),
                url.path().to_owned(),
            )
        };
        (place(&url) == place(&requested)).then_some(url)
    });
    alike.min_by_key(|url| url.query() != requested.query())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_https_loopback_and_listed_addresses_register() {
        let private = ["cursor://host/callback".to_owned()];
        for uri in [
            "https://a.example/cb?x=1",
            "http://localhost:3000/cb",
            "http://127.0.0.1/",
            "http://[::1]:9/",
            &private[0],
        ] {
            assert_eq!(check(uri, &private), Ok(()));
        }
        for uri in [
            "http://a.example/",
            "http://localhost.a.example/",
            "https://a.example/#x",
            "https://u@a.example/",
            "cursor://host/other",
            "javascript:alert(1)",
            "cb",
        ] {
            assert!(check(uri, &private).is_err(), "{uri}");
        }
    }

    #[test]
    fn a_request_chooses_a_loopback_port_and_nothing_else() {
        let registered =
            ["https://a.example/cb?id=1", "https://a.example/cb?id=2", "http://localhost:3000/cb"]
                .map(String::from);
        for (requested, resolved) in [
            ("https://a.example/cb?id=2", Some("https://a.example/cb?id=2")),
            ("https://A.example:443/cb?next=elsewhere#x", Some("https://a.example/cb?id=1")),
            ("http://localhost:51000/cb", Some("http://localhost:51000/cb")),
            ("https://a.example:8443/cb", None),
            ("https://a.example/cb/more", None),
            ("https://a.example@b.example/cb", None),
            ("http://a.example/cb", None),
            ("http://127.0.0.1:3000/cb", None),
        ] {
            assert_eq!(
                resolve_redirect(&registered, Some(requested)).as_ref().map(Url::as_str),
                resolved,
                "{requested}"
            );
        }
        assert_eq!(resolve_redirect(&registered, None), None);
    }
}

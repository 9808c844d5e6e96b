//! The server's settings. Each comes from its flag, or else `TAPWRIGHT_<FLAG>`, or else the file.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use clap::builder::{BoolishValueParser, ValueParser};
use clap::parser::ValueSource;
use clap::{Arg, ArgAction, ArgMatches, Args, FromArgMatches};
use ipnet::IpNet;
use tapwright_agent::ModelSettings;
use tapwright_core::Limits;
use tapwright_engine::Kinds;
use tapwright_net::AllowedHost;
use tapwright_server::IdentityProvider;
use url::Url;

pub const DEFAULT_LISTEN: &str = "127.0.0.1:7411";
const CURSOR_REDIRECT: &str = "cursor://anysphere.cursor-mcp/oauth/callback";
const DEFAULT_ADB_PORT: u16 = 5037;

/// On a client, these apply to it alone and never reach a server that it starts.
pub const OF_A_CLIENT: [&str; 6] =
    ["read-only", "tools", "allow-host", "allow-scheme", "allow-path", "headed"];

#[derive(Args, Clone)]
pub struct Flags {
    /// Where to listen; port 0 picks one [default: 127.0.0.1:7411]
    #[arg(long, value_name = "ADDRESS")]
    pub listen: Option<String>,
    /// The address at which people and clients reach the server, if it is not where it listens
    #[arg(long, value_name = "URL", value_parser = origin)]
    pub public_url: Option<Url>,
    /// Let pages reach a private address, such as localhost, localhost:3000 or 10.0.0.0/8
    #[arg(long, value_name = "HOST[:PORT]", value_delimiter = ',')]
    pub allow_host: Vec<AllowedHost>,
    /// Let open_page open an app's links on phones, such as myapp
    #[arg(long, value_name = "SCHEME", value_delimiter = ',', value_parser = scheme)]
    pub allow_scheme: Vec<String>,
    /// Let a tool's `path` reach this folder, as well as the working one
    #[arg(long, value_name = "FOLDER")]
    pub allow_path: Vec<PathBuf>,
    /// Let pages of this origin call the API with a bearer token
    #[arg(long, value_name = "ORIGIN", value_delimiter = ',', value_parser = origin)]
    pub allow_origin: Vec<Url>,
    /// An OAuth redirect address to admit though it is neither https nor loopback
    #[arg(long, value_name = "URI", value_delimiter = ',', default_value = CURSOR_REDIRECT)]
    pub allow_redirect: Vec<String>,
    /// A proxy in front of the server, or a range of them, whose X-Forwarded-For is believed
    #[arg(long, value_name = "ADDRESS", value_delimiter = ',', value_parser = network)]
    pub trusted_proxy: Vec<IpNet>,
    /// An OpenID Connect provider to sign in through
    #[arg(long, value_name = "URL")]
    pub oidc_issuer: Option<String>,
    /// Tapwright's client id at that provider
    #[arg(long, value_name = "ID")]
    pub oidc_client_id: Option<String>,
    /// Its secret there, best given as a variable
    #[arg(long, value_name = "SECRET")]
    pub oidc_client_secret: Option<String>,
    /// Refuse every change
    #[arg(long, value_parser = BoolishValueParser::new())]
    pub read_only: bool,
    /// Offer only the tools and devices of one kind: phone or browser
    #[arg(long, value_name = "KIND", default_value_t, value_parser = kinds)]
    pub tools: Kinds,
    /// The browser's executable [default: Chromium or Chrome on PATH]
    #[arg(long, value_name = "PATH")]
    pub chromium: Option<PathBuf>,
    /// Show the browser's window
    #[arg(long, value_parser = BoolishValueParser::new())]
    pub headed: bool,
    /// The copilot's model [default: one for the provider whose key is in the environment]
    #[arg(long, value_name = "PROVIDER/NAME")]
    pub model: Option<String>,
    /// The model's address, for the provider `compatible` or one of your own
    #[arg(long, value_name = "URL")]
    pub model_url: Option<String>,
    /// The model's context size; a small one shrinks tools, snapshots and history to fit
    #[arg(long, value_name = "TOKENS")]
    pub model_context: Option<u64>,
    /// Whether the model is shown screenshots
    #[arg(long, value_name = "BOOL", value_parser = BoolishValueParser::new())]
    pub model_vision: Option<bool>,
    /// A webhook that is told when the model's account is out of credit
    #[arg(long, value_name = "URL")]
    pub alert_url: Option<String>,
}

fn origin(text: &str) -> Result<Url, &'static str> {
    let is_origin =
        |url: &Url| ["http", "https"].contains(&url.scheme()) && url.path() == "/" && url.query().is_none();
    Url::parse(text)
        .ok()
        .filter(is_origin)
        .ok_or("give a scheme and a host with no path, such as https://tapwright.example.com")
}

fn scheme(text: &str) -> Result<String, &'static str> {
    let url = Url::parse(&format!("{}://host", text.trim().trim_end_matches([':', '/'])));
    url.ok()
        .filter(|url| url.host_str() == Some("host"))
        .map(|url| url.scheme().into())
        .ok_or("give a scheme, such as myapp")
}

fn network(text: &str) -> Result<IpNet, &'static str> {
    let one = || text.trim().parse::<std::net::IpAddr>().ok().map(IpNet::from);
    text.trim().parse().ok().or_else(one).ok_or("give an IP address, or a range such as 10.0.0.0/8")
}

fn kinds(text: &str) -> Result<Kinds, &'static str> {
    text.trim().parse().map_err(|_| "give phone, browser or all")
}

/// Values by the name of their flag.
pub type Values = BTreeMap<String, Vec<String>>;

/// What `tapwright.toml` sets.
#[derive(Default)]
pub struct File(Values);

impl File {
    pub fn read(path: &Path) -> Result<Self> {
        let read = || {
            let table: toml::Table = match std::fs::read_to_string(path) {
                Err(error) if [ErrorKind::NotFound, ErrorKind::NotADirectory].contains(&error.kind()) => {
                    return Ok(Self::default());
                }
                text => text?.parse()?,
            };
            let known = flags(&Self::default());
            let mut values = Values::new();
            for (key, value) in table {
                let name = key.to_lowercase().replace('_', "-");
                let Some(flag) = known.iter().find(|flag| flag.get_long() == Some(&name)) else {
                    bail!("there is no setting {key:?}; `tapwright serve --help` lists them");
                };
                let items = value.as_array().map_or(std::slice::from_ref(&value), Vec::as_slice);
                let texts: Vec<String> =
                    items.iter().map(|it| it.as_str().map_or_else(|| it.to_string(), Into::into)).collect();
                let alone = clap::Command::new("")
                    .no_binary_name(true)
                    .arg(flag.clone().env(None).require_equals(true).num_args(1));
                if let Err(error) =
                    alone.try_get_matches_from(texts.iter().map(|text| format!("--{name}={text}")))
                {
                    bail!(
                        "{key}: {}",
                        error.to_string().lines().next().unwrap_or_default().trim_start_matches("error: ")
                    );
                }
                values.insert(name, texts);
            }
            Ok(Self(values))
        };
        read().with_context(|| path.display().to_string())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

pub fn variable(flag: &str) -> String {
    format!("TAPWRIGHT_{}", flag.to_uppercase().replace('-', "_"))
}

/// Every setting's flag, with the file's values as defaults.
pub fn flags(file: &File) -> Vec<Arg> {
    let limits = Limits::TABLE.iter().map(|limit| {
        let flag =
            Arg::new(limit.name).long(limit.name.replace('_', "-")).help(limit.meaning).value_name("N");
        let number = ValueParser::from(clap::value_parser!(u64).range(..=1 << 50));
        flag.action(ArgAction::Set)
            .value_parser(number)
            .default_value(limit.default.to_string())
            .help_heading("Limits")
            .hide_short_help(true)
    });
    let own = Flags::augment_args(clap::Command::new(""));
    let complete = |flag: Arg| {
        let name = flag.get_long().unwrap_or_default().to_owned();
        file.0
            .get(&name)
            .into_iter()
            .fold(flag.env(variable(&name)).hide_env_values(true), Arg::default_values)
    };
    own.get_arguments().cloned().chain(limits).map(complete).collect()
}

#[derive(Clone)]
pub struct Settings {
    pub flags: Flags,
    pub limits: Limits,
    pub adb_port: u16,
    /// All of the server's own, as text.
    pub values: Values,
    /// Those of the server's own that this command was given by a flag or a variable.
    pub given: Values,
}

impl Settings {
    pub fn from_matches(matches: &ArgMatches) -> Result<Self> {
        let mut limits = Limits::default();
        for limit in Limits::TABLE {
            *(limit.field)(&mut limits) = matches.get_one(limit.name).copied().unwrap_or(limit.default);
        }
        let (mut values, mut given) = (Values::new(), Values::new());
        for flag in flags(&File::default()) {
            let (id, name) = (flag.get_id().as_str(), flag.get_long().unwrap_or_default());
            let Some(raw) = matches.get_raw(id).filter(|_| !OF_A_CLIENT.contains(&name)) else { continue };
            let texts: Vec<String> = raw.map(|text| text.to_string_lossy().into()).collect();
            if matches.value_source(id) != Some(ValueSource::DefaultValue) {
                given.insert(name.into(), texts.clone());
            }
            values.insert(name.into(), texts);
        }
        let adb_port =
            match std::env::var("ANDROID_ADB_SERVER_PORT").ok().filter(|port| !port.trim().is_empty()) {
                Some(port) => port
                    .trim()
                    .parse()
                    .with_context(|| format!("ANDROID_ADB_SERVER_PORT is {port:?}, which is not a port"))?,
                None => DEFAULT_ADB_PORT,
            };
        Ok(Self { flags: Flags::from_arg_matches(matches)?, limits, adb_port, values, given })
    }

    pub fn model(&self) -> Result<Option<ModelSettings>> {
        let Flags { model, model_url, model_context, model_vision, .. } = &self.flags;
        ModelSettings::choose(model.as_deref(), model_url.as_deref(), *model_context, *model_vision)
            .map_err(anyhow::Error::msg)
    }

    /// Ports of this machine that no page may reach. Another adb server may be on the usual one.
    pub fn forbidden_ports(&self, own: u16) -> Vec<u16> {
        vec![own, self.adb_port, DEFAULT_ADB_PORT]
    }

    pub fn server(&self, public_url: Url) -> Result<tapwright_server::Config> {
        let flags = self.flags.clone();
        let identity_provider = match (flags.oidc_issuer, flags.oidc_client_id) {
            (None, None) => None,
            (Some(issuer), Some(id)) => {
                Some(IdentityProvider::new(&issuer, id, flags.oidc_client_secret).context("--oidc-issuer")?)
            }
            _ => bail!("--oidc-issuer and --oidc-client-id go together; give both or neither"),
        };
        Ok(tapwright_server::Config {
            public_url,
            allowed_origins: flags
                .allow_origin
                .iter()
                .map(|url| url.origin().ascii_serialization())
                .collect(),
            private_redirects: flags.allow_redirect,
            trusted_proxies: flags.trusted_proxy,
            identity_provider,
        })
    }

    pub fn machine(&self, folder: &Path) -> tapwright_machine::Config {
        tapwright_machine::Config {
            folder: folder.into(),
            browser: tapwright_machine::BrowserConfig { chromium: self.flags.chromium.clone() },
            max_browsers: self.limits.max_browsers as usize,
            adb_port: self.adb_port,
        }
    }
}

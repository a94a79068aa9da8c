//! A server that holds a data set. This is the only code that opens a connection.

use std::io::{self, Read};
use std::net::IpAddr;
use std::str::FromStr;
use std::time::Duration;

use ureq::Agent;
use ureq::http::Uri;

use crate::error::Error;
use crate::observer::{Meter, Observer, Work};

/// For each step and each read, not for the whole download.
pub const PATIENCE: Duration = Duration::from_secs(60);

/// The web address of a folder that holds a data set's official files. It is parsed from text.
#[derive(Clone, Debug)]
pub struct Mirror {
    base: String,
    is_local: bool,
}

impl FromStr for Mirror {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let is_web = |address: &Uri| matches!(address.scheme_str(), Some("http" | "https"));
        let address = text.parse().ok().filter(is_web);
        let host = address.as_ref().and_then(Uri::host);
        let host =
            host.ok_or(Error::new("it must be an address that starts with http:// or https://"))?;
        let number = host.trim_matches(['[', ']']).parse::<IpAddr>();
        let is_local = host == "localhost" || number.is_ok_and(|number| number.is_loopback());
        Ok(Self { base: text.trim_end_matches('/').into(), is_local })
    }
}

impl Mirror {
    pub(super) fn address(&self, name: &str) -> String {
        format!("{}/{name}", self.base)
    }

    /// The file's bytes.
    pub(super) fn open<'a>(
        &self,
        name: &'a str,
        observer: &'a dyn Observer,
    ) -> Result<impl Read + use<'a>, String> {
        // This fails only if an earlier download has installed it.
        #[allow(deprecated, reason = "ring is not post-quantum, but the data is public and hashed")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let mut settings = Agent::config_builder()
            .user_agent(concat!("byzopt/", env!("CARGO_PKG_VERSION")))
            .timeout_resolve(Some(PATIENCE))
            .timeout_connect(Some(PATIENCE))
            .timeout_per_read(Some(PATIENCE));
        if self.is_local {
            // A proxy from the environment would take the address for its own machine.
            settings = settings.proxy(None);
        }
        let response = settings.build().new_agent().get(self.address(name)).call();
        let body = response.map_err(|cause| cause.to_string())?.into_body();
        let meter = Meter::start(observer, Work::Download(name), body.content_length());
        Ok(Metered(body.into_reader(), meter))
    }
}

/// Counts the bytes that are read.
struct Metered<'a, R>(R, Meter<'a>);

impl<R: Read> Read for Metered<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).inspect(|&length| self.1.advance(length as u64))
    }
}

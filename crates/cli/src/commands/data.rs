//! `byzopt data`: the published data sets.

use byzopt_formats::wording::count;
use byzopt_lab::internal::{Download, Mirror};
use clap::Subcommand;
use serde_json::json;

use super::arguments::{DataDir, examples};
use crate::outcome::{Outcome, Result};

#[derive(Subcommand)]
pub enum Data {
    /// Download a data set and verify its hashes
    #[command(after_help = help())]
    Get {
        /// mnist, fashion-mnist, cifar10 or covtype
        name: String,

        /// The address of a folder that holds the official files, to use instead of their home
        #[arg(long, value_name = "URL")]
        mirror: Option<Mirror>,

        #[command(flatten)]
        data: DataDir,
    },
}

pub fn help() -> String {
    examples(&["data get mnist --data-dir data"])
}

impl Data {
    pub fn run(self) -> Result<Outcome> {
        let Self::Get { name, mirror, data } = self;
        let Download { name, folder, files, downloaded } = data.lab().download(&name, mirror)?;
        let (place, verified) = (folder.display().to_string(), count(files, "file"));
        let text = format!(
            "{name} is in {place}: {verified} verified, {downloaded} of them downloaded now"
        );
        Ok(Outcome::new(text, json!({ "folder": place, "files": files, "downloaded": downloaded })))
    }
}

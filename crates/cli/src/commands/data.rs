//! `byzopt data`: the published data sets.

use std::env;
use std::path::PathBuf;

use clap::{Args, Subcommand};
use serde_json::json;

use crate::console::count;
use crate::download::{self, Mirror};
use crate::error::Result;
use crate::outcome::Outcome;

#[derive(Args)]
pub struct DataDir {
    /// The folder of the published data sets [default: $BYZOPT_DATA, or else ./data]
    #[arg(long, value_name = "DIR")]
    data_dir: Option<PathBuf>,
}

impl DataDir {
    pub fn folder(&self) -> PathBuf {
        let variable = || env::var_os("BYZOPT_DATA").filter(|folder| !folder.is_empty());
        self.data_dir.clone().or_else(|| variable().map(Into::into)).unwrap_or("data".into())
    }
}

#[derive(Subcommand)]
pub enum Data {
    /// Download a data set and verify its hashes
    #[command(after_help = examples())]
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

pub fn examples() -> String {
    super::examples(&["data get mnist --data-dir data"])
}

impl Data {
    pub fn run(self) -> Result<Outcome> {
        let Self::Get { name, mirror, data } = self;
        let set = download::find(&name)?;
        let folder = data.folder().join(set.folder);
        let downloaded = download::get(set, mirror, &folder)?;
        let (files, place) = (set.files().count(), folder.display().to_string());
        let text = format!(
            "{} is in {place}: {} verified, {downloaded} of them downloaded now",
            set.name,
            count(files, "file")
        );
        Ok(Outcome::new(text, json!({ "folder": place, "files": files, "downloaded": downloaded })))
    }
}

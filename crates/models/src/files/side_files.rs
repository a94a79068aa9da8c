//! The files of a checkpoint beside its weights, such as the config and the tokenizer.
//!
//! They can name code to run, so no client may choose one. They are the base's, or else those that
//! more than f clients have byte for byte.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use byzopt_formats::checkpoint::{MOST_FILES, holds_weights};
use byzopt_formats::positioned::Watched;
use byzopt_formats::wording::quoted_list;
use byzopt_formats::{Dtype, Error};

use super::clients::Clients;
use crate::error::Result;
use crate::lora::{CONFIG, LORA_ADVICE};
use crate::view::{Source, View};
use crate::vote::commonest_by;

const MOST_LEVELS: usize = 4;

#[derive(Default)]
pub(super) struct SideFiles {
    /// By their paths within the folder.
    pub(super) files: BTreeMap<PathBuf, Arc<Watched>>,
    /// The folders within it that are left out, because they have weights of their own.
    pub(super) nested: BTreeSet<PathBuf>,
    /// The records of training that are left out, because the clients differ in them.
    pub(super) records: Vec<String>,
}

impl SideFiles {
    /// With `lora`, the adapter's config is not among them.
    pub(super) fn choose(clients: &Clients, f: usize, lora: bool) -> Result<Self> {
        let list = |folder: &Path| {
            let (mut listing, mut left) = (Self::default(), MOST_FILES);
            listing.add_folder(folder, Path::new(""), clients, &mut left)?;
            listing.files.retain(|path, _| !lora || path != Path::new(CONFIG));
            Ok(listing)
        };
        if let Some(folder) = clients.base().and_then(|base| base.checkpoint.folder.as_ref()) {
            return Ok(list(folder).map_err(|cause| Error::unreadable(cause).in_file(folder))?);
        }
        // A client whose folder cannot be listed has no vote.
        let folders = clients.readable().filter_map(|model| model.checkpoint.folder.as_deref());
        Self::agreed(folders.filter_map(|folder| list(folder).ok()).collect(), clients.n, f)
    }

    fn agreed(listings: Vec<Self>, n: usize, f: usize) -> Result<Self> {
        let (mut holders, mut nested) = (BTreeMap::<_, Vec<_>>::new(), BTreeMap::<_, usize>::new());
        for listing in listings {
            listing
                .files
                .into_iter()
                .for_each(|(path, file)| holders.entry(path).or_default().push(file));
            listing.nested.into_iter().for_each(|path| *nested.entry(path).or_default() += 1);
        }
        nested.retain(|_, count| *count > f);
        let (mut chosen, mut disputed) =
            (Self { nested: nested.into_keys().collect(), ..Self::default() }, Vec::new());
        for (path, files) in holders.into_iter().filter(|(_, files)| files.len() > f) {
            // Files are compared only at a length that an honest client has.
            let is_usual = |own: &&Arc<Watched>| {
                files.iter().filter(|other| other.length() == own.length()).count() > f
            };
            let name = path.to_string_lossy().into_owned();
            match commonest_by(files.iter().filter(is_usual), |a, b| are_equal(a, b))? {
                Some((file, votes)) if votes > f => _ = chosen.files.insert(path, file.clone()),
                _ if 2 * files.len() <= n || is_record(&name) => chosen.records.push(name),
                _ => disputed.push(name),
            }
        }
        if disputed.is_empty() {
            return Ok(chosen);
        }
        let advice = if disputed.iter().any(|name| name == CONFIG) { LORA_ADVICE } else { "" };
        Err(crate::Error::Invalid(format!(
            "no more than f={f} clients have the same {}; give the model that they started from as \
             the base, and the result takes its files{advice}",
            quoted_list("file", &disputed)
        )))
    }

    /// Adds the folder at `path` within `root`, and counts what it holds against `left`.
    fn add_folder(
        &mut self,
        root: &Path,
        path: &Path,
        clients: &Clients,
        left: &mut usize,
    ) -> io::Result<()> {
        let entries: Vec<_> =
            fs::read_dir(root.join(path))?.take(*left + 1).collect::<io::Result<_>>()?;
        let too_many = || io::Error::other(format!("it has over {MOST_FILES} files"));
        *left = left.checked_sub(entries.len()).ok_or_else(too_many)?;
        let (level, name) = (path.iter().count(), |own: &fs::DirEntry| {
            own.file_name().to_string_lossy().into_owned()
        });
        if level > 0 && entries.iter().any(|entry| holds_weights(&name(entry))) {
            self.nested.insert(path.into());
            return Ok(());
        }
        for entry in
            entries.iter().filter(|own| !name(own).starts_with('.') && !holds_weights(&name(own)))
        {
            let path = path.join(entry.file_name());
            // A link to a folder is not followed. One to a file is, as in the cache of Hugging Face.
            if entry.file_type()?.is_dir() && level < MOST_LEVELS {
                self.add_folder(root, &path, clients, left)?;
            } else if entry.path().is_file() {
                self.files.insert(path, Watched::open(&entry.path(), &clients.handles)?);
            }
        }
        Ok(())
    }
}

/// Whether a file describes one client's training, and is not needed to load the model.
fn is_record(name: &str) -> bool {
    ["README.md", "trainer_state.json"].contains(&name) || name.ends_with("_results.json")
}

fn are_equal(a: &Watched, b: &Watched) -> Result<bool> {
    let view = |file| View::new(Source::File(file, 0..a.length()), Dtype::U8, a.length() as usize);
    Ok(a.length() == b.length() && view(a).equals(&view(b))?)
}

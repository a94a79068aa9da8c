//! The published data sets: where they are, and what they hold.
//!
//! Sizes and hashes are those of the unpacked files, since mirrors pack them differently, except
//! where only those of the packed file are published.

use byzopt::grammar::Call;

use crate::error::{Error, Result};

#[derive(Debug)]
pub struct DataSet {
    pub name: &'static str,
    /// Inside the data folder.
    pub folder: &'static str,
    /// Tried in this order.
    pub homes: &'static [&'static str],
    pub packages: &'static [Package],
}

/// One download.
#[derive(Debug)]
pub enum Package {
    /// Published under the file's name with `.gz`.
    Gzip(File),
    /// Published and kept under the file's own name, packed or not.
    Plain(File),
    /// A gzipped tar archive of this name.
    Tar(&'static str, &'static [File]),
}

#[derive(Debug)]
pub struct File {
    pub name: &'static str,
    pub bytes: u64,
    pub sha256: &'static str,
}

impl Package {
    pub fn name(&self) -> String {
        match self {
            Self::Gzip(file) => format!("{}.gz", file.name),
            Self::Plain(file) => file.name.into(),
            Self::Tar(name, _) => (*name).into(),
        }
    }

    pub fn files(&self) -> &[File] {
        match self {
            Self::Gzip(file) | Self::Plain(file) => std::slice::from_ref(file),
            Self::Tar(_, files) => files,
        }
    }
}

pub fn find(name: &str) -> Result<&'static DataSet> {
    let call = Call::parse(name).map_err(Error::new)?;
    call.finish().map_err(Error::new)?;
    let name = call.name().replace("-10", "10");
    CATALOGUE.iter().find(|set| set.name == name).ok_or_else(|| {
        Error::new(match name.as_str() {
            "digits" => "the digits come with byzopt and need no download".into(),
            _ => call.unknown("data set", &CATALOGUE.each_ref().map(|set| set.name)),
        })
    })
}

/// The two sets of 28 × 28 images have the same file names and sizes.
const fn idx([a, b, c, d]: [&'static str; 4]) -> [Package; 4] {
    [
        Package::Gzip(File { name: "train-images-idx3-ubyte", bytes: 47_040_016, sha256: a }),
        Package::Gzip(File { name: "train-labels-idx1-ubyte", bytes: 60_008, sha256: b }),
        Package::Gzip(File { name: "t10k-images-idx3-ubyte", bytes: 7_840_016, sha256: c }),
        Package::Gzip(File { name: "t10k-labels-idx1-ubyte", bytes: 10_008, sha256: d }),
    ]
}

const fn batch(name: &'static str, sha256: &'static str) -> File {
    File { name, bytes: 30_730_000, sha256 }
}

static CATALOGUE: [DataSet; 4] = [
    DataSet {
        name: "mnist",
        folder: "mnist",
        homes: &[
            "https://ossci-datasets.s3.amazonaws.com/mnist",
            "https://storage.googleapis.com/cvdf-datasets/mnist",
        ],
        packages: &idx([
            "ba891046e6505d7aadcbbe25680a0738ad16aec93bde7f9b65e87a2fc25776db",
            "65a50cbbf4e906d70832878ad85ccda5333a97f0f4c3dd2ef09a8a9eef7101c5",
            "0fa7898d509279e482958e8ce81c8e77db3f2f8254e26661ceb7762c4d494ce7",
            "ff7bcfd416de33731a308c3f266cc351222c34898ecbeaf847f06e48f7ec33f2",
        ]),
    },
    DataSet {
        name: "fashion-mnist",
        folder: "fashion-mnist",
        homes: &[
            "https://raw.githubusercontent.com/zalandoresearch/fashion-mnist/master/data/fashion",
            "http://fashion-mnist.s3-website.eu-central-1.amazonaws.com",
        ],
        packages: &idx([
            "c59f468a2f672dc815687fe0f83887768d799fd8a3f3276145d20f83aa44d888",
            "bad3541b69d912435c50bb6ba87bec294ff4f6a2e1246121d8633921760443d9",
            "5b4141f0afbad91edebe8549f8fcffe087ea10ca49f1dbef5c9a5cd8815ce37b",
            "0402a96d92fd2663957122ceb108a494c5af83dab82d92729df917d7dec38c34",
        ]),
    },
    DataSet {
        name: "cifar10",
        folder: "cifar-10-batches-bin",
        homes: &["https://www.cs.toronto.edu/~kriz"],
        packages: &[Package::Tar("cifar-10-binary.tar.gz", &CIFAR_BATCHES)],
    },
    DataSet {
        name: "covtype",
        folder: "covtype",
        homes: &["https://archive.ics.uci.edu/ml/machine-learning-databases/covtype"],
        // The hash is the one that scikit-learn's `fetch_covtype` checks.
        packages: &[Package::Plain(File {
            name: "covtype.data.gz",
            bytes: 11_240_707,
            sha256: "614360d0257557dd1792834a85a1cdebfadc3c4f30b011d56afee7ffb5b15771",
        })],
    },
];

const CIFAR_BATCHES: [File; 6] = [
    batch("data_batch_1.bin", "cee916563c9f80d84e3cc88e17fdc0941787f1244f00a67874d45b261883ada5"),
    batch("data_batch_2.bin", "a591ca11fa1708a91ee40f54b3da4784ccd871ecf2137de63f51ada8b3fa57ed"),
    batch("data_batch_3.bin", "bbe8596564c0f86427f876058170b84dac6670ddf06d79402899d93ceea26f67"),
    batch("data_batch_4.bin", "014e562d6e23c72197cc727519169a60359f5eccd8945ad5a09d710285ff4e48"),
    batch("data_batch_5.bin", "755304fc0b379caeae8c14f0dac912fbc7d6cd469eb67a1029a08a39453a9add"),
    batch("test_batch.bin", "8e2eb146ae340b09e24670f29cabc6326dba54da8789dab6768acf480273f65b"),
];

//! Remembers the reads that every call makes, until a commit may have changed them. One server has
//! the database and other processes only add rows, so only this process can outdate what was found.

use std::collections::HashMap;
use std::hash::Hash;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tapwright_core::{Handle, OrgId};

use crate::{Credential, Device, Lease, Person, Result, Store};

/// Bounds how long a change made by hand, with other tools, goes unseen.
const LONGEST: Duration = Duration::from_secs(1);

#[derive(Default)]
pub(crate) struct Caches {
    pub credentials: Cache<String, (Credential, Person)>,
    pub devices: Cache<OrgId, Vec<Device>>,
    pub leases: Cache<Handle, (Lease, Option<Device>)>,
    pub open_leases: Cache<(), Vec<Lease>>,
}

pub(crate) struct Cache<K, V>(Mutex<Contents<K, V>>);

struct Contents<K, V> {
    commits: u64,
    since: Instant,
    values: HashMap<K, V>,
}

impl<K, V> Default for Cache<K, V> {
    fn default() -> Self {
        Self(Mutex::new(Contents { commits: 0, since: Instant::now(), values: HashMap::new() }))
    }
}

impl Store {
    /// What `read` finds. That it found nothing is not remembered, since another process may add it.
    pub(crate) async fn cached_if_found<K: Clone + Eq + Hash, V: Clone>(
        &self,
        cache: &Cache<K, V>,
        key: &K,
        read: impl Future<Output = Result<Option<V>>>,
    ) -> Result<Option<V>> {
        let commits = {
            let (mut contents, commits) = (cache.0.lock(), self.writer.commits());
            if contents.commits != commits || contents.since.elapsed() > LONGEST {
                *contents = Contents { commits, since: Instant::now(), values: HashMap::new() };
            }
            if let Some(value) = contents.values.get(key) {
                return Ok(Some(value.clone()));
            }
            commits
        };
        let found = Box::pin(read).await?;
        let mut contents = cache.0.lock();
        if contents.commits == commits {
            contents.values.extend(found.clone().map(|value| (key.clone(), value)));
        }
        Ok(found)
    }

    /// For a list that only the server itself changes.
    pub(crate) async fn cached<K: Clone + Eq + Hash, V: Clone>(
        &self,
        cache: &Cache<K, Vec<V>>,
        key: &K,
        read: impl Future<Output = Result<Vec<V>>>,
    ) -> Result<Vec<V>> {
        Ok(self.cached_if_found(cache, key, async { read.await.map(Some) }).await?.unwrap_or_default())
    }
}

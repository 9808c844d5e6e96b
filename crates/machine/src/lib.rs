//! This computer as a [`Machine`]: it finds phones, admits browsers and keeps a worker for each device.

mod admission;
mod phones;

use std::collections::HashMap;
use std::path::PathBuf;
use std::time::Duration;

use async_trait::async_trait;
use futures_util::future::join_all;
use parking_lot::Mutex;
use tapwright_browser::Browser;
pub use tapwright_browser::{Config as BrowserConfig, find_chromium};
use tapwright_core::{DeviceId, Fault, FaultCode, FileId, JobId};
use tapwright_device::{
    Address, Attachment, ByteStream, Driver, Home, Jobs, Machine, Operation, Phone, Reply, Request, Worker,
};
use tapwright_net::AddressPolicy;
pub use tapwright_phone::android::helper as phone_helper;
use tokio_util::task::AbortOnDropHandle;

use self::admission::Admission;
use self::phones::Phones;

pub struct Config {
    /// Holds `profiles` and `phones`.
    pub folder: PathBuf,
    pub browser: BrowserConfig,
    pub max_browsers: usize,
    pub adb_port: u16,
}

pub struct LocalMachine {
    config: Config,
    phones: Phones,
    admission: Admission,
    jobs: Jobs,
    workers: Mutex<HashMap<Address, Worker>>,
    idle_timers: Mutex<HashMap<Address, AbortOnDropHandle<()>>>,
}

impl LocalMachine {
    /// Starts nothing: browsers and the search for phones start when first asked for.
    pub fn new(config: Config) -> Self {
        let (phones, admission) = (Phones::new(&config), Admission::new(config.max_browsers));
        Self {
            config,
            phones,
            admission,
            jobs: Jobs::default(),
            workers: Mutex::default(),
            idle_timers: Mutex::default(),
        }
    }

    /// Stops every device, saving what it can.
    pub async fn stop(&self) {
        let workers: Vec<Worker> = self.workers.lock().values().cloned().collect();
        join_all(workers.iter().map(Worker::retire)).await;
    }

    /// A release stops what runs on a phone. An onlooker releases nothing, so its last look is timed.
    fn stop_once_unwatched(&self, look: &Request, worker: Worker) {
        const IDLE: Duration = Duration::from_secs(30);
        let wait_ms = if let Operation::Wait { timeout_ms, .. } = look.operation { timeout_ms } else { 0 };
        let timer = tokio::spawn(async move {
            tokio::time::sleep(Duration::from_millis(wait_ms) + IDLE).await;
            // Its own task, since a new look must not cut a stop short.
            tokio::spawn(async move { worker.stop_if_idle().await });
        });
        self.idle_timers.lock().insert(look.device.clone(), AbortOnDropHandle::new(timer));
    }

    fn folder_of(&self, device: &Address) -> PathBuf {
        let (kind, id) = match device {
            Address::Profile(id) => ("profiles", id.as_str()),
            Address::Phone(id) => ("phones", id.as_str()),
        };
        let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-_".contains(&byte);
        let escape =
            |byte| if is_plain(byte) { char::from(byte).to_string() } else { format!("+{byte:02x}") };
        self.config.folder.join(kind).join(id.bytes().map(escape).collect::<String>())
    }

    async fn worker(&self, device: &Address) -> Result<Worker, Fault> {
        if let Some(worker) = self.workers.lock().get(device) {
            return Ok(worker.clone());
        }
        let home = Home::new(self.folder_of(device), self.jobs.clone());
        let driver: Box<dyn Driver> = match device {
            Address::Profile(_) => Box::new(Browser::new(self.config.browser.clone(), home.clone())),
            Address::Phone(id) => self.phones.driver(id, home.clone()).await?,
        };
        let worker = Worker::new(driver, home).map_err(|error| unusable_folder(&error))?;
        Ok(self.workers.lock().entry(device.clone()).or_insert(worker).clone())
    }
}

fn unusable_folder(error: &std::io::Error) -> Fault {
    FaultCode::ToolFailed.because(format!("The device's folder cannot be used: {error}"))
}

#[async_trait]
impl Machine for LocalMachine {
    async fn phones(&self) -> Vec<Phone> {
        self.phones.list().await
    }

    async fn phone_problems(&self) -> Vec<String> {
        self.phones.problems().await
    }

    async fn attach(&self, attachment: Attachment, policy: Option<AddressPolicy>) -> Result<String, Fault> {
        self.phones.attach(attachment, policy.as_ref()).await
    }

    async fn send(&self, request: Request) -> Reply {
        let is_release = matches!(request.operation, Operation::Release);
        if is_release && !self.workers.lock().contains_key(&request.device) {
            return Reply::default();
        }
        let worker = match self.worker(&request.device).await {
            Ok(worker) => worker,
            Err(fault) => return fault.into(),
        };
        if is_release {
            return worker.send(request).await;
        }
        if matches!(request.device, Address::Phone(_)) {
            if request.fence.is_none() {
                self.stop_once_unwatched(&request, worker.clone());
            }
            return worker.send(request).await;
        }
        match self.admission.admit(&request.device, &worker).await {
            Ok(_seat) => worker.send(request).await,
            Err(fault) => fault.into(),
        }
    }

    async fn put_file(&self, device: &Address, name: &str, bytes: ByteStream) -> Result<FileId, Fault> {
        self.worker(device)
            .await?
            .home()
            .receive_upload(name, bytes)
            .await
            .map_err(|error| unusable_folder(&error))
    }

    async fn collect_job(&self, job: &JobId) -> Result<Option<ByteStream>, String> {
        self.jobs.collect(job).await
    }

    async fn cancel_job(&self, job: &JobId) {
        self.jobs.cancel(job);
    }

    async fn delete_profile(&self, profile: &DeviceId) -> Result<(), Fault> {
        let device = Address::Profile(profile.clone());
        let worker = self.workers.lock().get(&device).cloned();
        if let Some(worker) = worker {
            worker.retire().await;
        }
        let removed = tokio::fs::remove_dir_all(self.folder_of(&device)).await;
        self.workers.lock().remove(&device);
        self.admission.forget(&device).await;
        match removed {
            Err(error) if error.kind() != std::io::ErrorKind::NotFound => Err(unusable_folder(&error)),
            _ => Ok(()),
        }
    }
}

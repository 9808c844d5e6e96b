//! Keeps the number of running browsers within the limit, stopping idle ones to make room.

use std::sync::Arc;

use tapwright_core::{Fault, FaultCode};
use tapwright_device::{Address, Worker};
use tokio::sync::Mutex;

/// While a request holds one, its browser counts as running, though it may not have started yet.
pub(crate) type Seat = Arc<()>;

pub(crate) struct Admission {
    most: usize,
    /// Least recently used first.
    running: Mutex<Vec<(Address, Worker, Seat)>>,
}

impl Admission {
    pub fn new(most: usize) -> Self {
        Self { most, running: Mutex::default() }
    }

    pub async fn admit(&self, device: &Address, worker: &Worker) -> Result<Seat, Fault> {
        let mut running = self.running.lock().await;
        let in_use = |seat: &Seat| Arc::strong_count(seat) > 1;
        let own = running.iter().position(|(other, ..)| other == device).map(|index| running.remove(index).2);
        if own.is_none() {
            running.retain(|(_, worker, seat)| in_use(seat) || worker.is_awake());
            let mut index = 0;
            while running.len() >= self.most {
                let (_, worker, seat) = running.get(index).ok_or_else(|| self.full())?;
                if !in_use(seat) && worker.stop_if_idle().await {
                    running.remove(index);
                }
                index += 1;
            }
        }
        let seat = own.unwrap_or_default();
        running.push((device.clone(), worker.clone(), seat.clone()));
        Ok(seat)
    }

    pub async fn forget(&self, device: &Address) {
        self.running.lock().await.retain(|(other, ..)| other != device);
    }

    fn full(&self) -> Fault {
        let message = format!(
            "This machine runs {} browsers already. Release one, or raise --max-browsers.",
            self.most
        );
        FaultCode::NoProfileAvailable.because(message)
    }
}

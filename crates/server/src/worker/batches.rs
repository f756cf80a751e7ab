//! Proves one circuit's witnesses on one device. A batch is whatever is ready when a lane comes free, so
//! a lone witness never waits for company, and batches grow with the load.

use std::sync::Arc;
use std::time::Instant;

use limbwise_engine::{Error as ProverError, Witness};
use tokio::sync::{mpsc, oneshot};
use tokio::task::JoinSet;

use super::all_of;
use super::card::{Card, Grant, Resident, Slot};
use crate::error::with_causes;
use crate::job::{Fault, Outcome, Proved};
use crate::threads::{blocking, unwound};
use crate::{Error, Result};

pub(super) struct Ticket {
    pub(super) witness: Witness,
    pub(super) reply: oneshot::Sender<Outcome>,
}

/// Ends when the last sender of tickets is gone, or when the device is lost.
pub(super) async fn prove_all(
    card: Arc<Card>,
    slot: Arc<Slot>,
    mut ready: mpsc::UnboundedReceiver<Ticket>,
) -> Result<()> {
    let mut batches = JoinSet::new();
    loop {
        let first = tokio::select! {
            Some(ended) = batches.join_next() => {
                unwound(ended)?;
                continue;
            }
            ticket = ready.recv() => ticket,
        };
        let Some(first) = first else { return all_of(batches).await };
        let lane = card.lane_for(&slot).await;
        let len = lane.as_ref().map_or(usize::MAX, |(_, resident)| resident.prover.batch_len());
        let others = std::iter::from_fn(|| ready.try_recv().ok());
        let batch = Vec::from_iter([first].into_iter().chain(others).take(len));
        batches.spawn(prove(card.clone(), slot.clone(), lane, batch));
    }
}

async fn prove(
    card: Arc<Card>,
    slot: Arc<Slot>,
    lane: Result<Grant>,
    batch: Vec<Ticket>,
) -> Result<()> {
    let (start, label) = (Instant::now(), (&slot.circuit.id).into());
    let (witnesses, replies): (Vec<_>, Vec<_>) =
        batch.into_iter().map(|ticket| (ticket.witness, ticket.reply)).unzip();
    let outcomes = match prove_in_any_room(&card, &slot, lane, witnesses.into()).await {
        Ok(outcomes) => outcomes,
        Err(lost @ Error::DeviceLost(_)) => return Err(lost),
        Err(error) => vec![Err(Fault::Server.because(with_causes(&error))); replies.len()],
    };
    card.metrics.batch_size.get_or_create(&label).observe(replies.len() as f64);
    card.metrics.batch_seconds.get_or_create(&label).observe(start.elapsed().as_secs_f64());
    replies.into_iter().zip(outcomes).for_each(|(reply, outcome)| _ = reply.send(outcome));
    Ok(())
}

/// A prover has planned for the memory that was free when it was loaded. If other keys' batches have
/// taken that, it gets the device to itself. If the keys themselves have, it is loaded again.
async fn prove_in_any_room(
    card: &Card,
    slot: &Arc<Slot>,
    lane: Result<Grant>,
    witnesses: Arc<[Witness]>,
) -> Result<Vec<Outcome>> {
    let on = async |(lanes, resident): Grant| {
        let witnesses = witnesses.clone();
        // The prover is let go before the lanes, so that whoever has all lanes can free it.
        blocking(move || (prove_with(resident, &witnesses), lanes).0).await
    };
    let mut outcomes = on(lane?).await;
    if let Err(ProverError::OutOfMemory(_)) = outcomes {
        outcomes = on(card.all_lanes_for(slot).await?).await;
    }
    if let Err(ProverError::OutOfMemory(_)) = outcomes {
        outcomes = on(card.reload(slot).await?).await;
    }
    outcomes.map_err(|cause| Error::about(&slot.circuit.key.path, cause))
}

fn prove_with(resident: Arc<Resident>, witnesses: &[Witness]) -> Result<Vec<Outcome>, ProverError> {
    let outcomes = resident.prover.prove_batch(witnesses)?.into_iter().zip(witnesses);
    let outcome = |(proof, witness): (Result<_, ProverError>, _)| {
        Ok(Proved::new(&proof?, &resident.key.public_signals(witness)?))
    };
    Ok(outcomes.map(outcome).collect())
}

//! The choices that a twin is to check, and the scenes that it is given.

use super::heap::Heap;
use crate::draws::Rng;
use numpy::{IntoPyArray, ToPyArray};
use pyo3::{prelude::*, types::PyDict};
use satisfice_core::learner::{self, History, RuleStats, Sample, Scene};
use std::sync::Arc;

#[pyclass(frozen, module = "satisfice._core")]
pub struct Audit(pub Arc<learner::Audit>);

#[pymethods]
impl Audit {
    /// For these runs and steps, in at most so many words, and for so many more times of each branch.
    #[new]
    fn new(planned: Vec<(u64, u64)>, room: usize, left: Vec<u8>) -> Self {
        Audit(Arc::new(learner::Audit::new(planned, left, room)))
    }

    fn left(&self) -> Vec<u8> {
        self.0.findings().left.clone()
    }

    /// Takes a scene out, with what came of it.
    fn pop<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyDict>>> {
        let Some(Sample { before, is_first, arm, scores, after }) = self.0.findings().samples.pop() else {
            return Ok(None);
        };
        let parts = export_scene(py, before)?;
        parts.set_item("is_first", is_first)?;
        parts.set_item("arm", arm)?;
        parts.set_item("scores", scores.into_pyarray(py))?;
        parts.set_item("after", after.map(|(heap, rng)| (Heap(heap), Rng(Box::new(rng)))))?;
        Ok(Some(parts))
    }
}

pub fn export_scene(py: Python<'_>, scene: Scene) -> PyResult<Bound<'_, PyDict>> {
    let Scene { run, step, stats, heap, rng, fault } = scene;
    let RuleStats { latest, aim, counts, sums, means, news, variances, prices, rewards, bar, draws, .. } =
        stats;
    let (parts, bits) = (PyDict::new(py), |history: History| history.rewards(&heap).to_pyarray(py));
    parts.set_item("rewards", rewards.into_iter().map(bits).collect::<Vec<_>>())?;
    parts.set_item("variances", variances)?;
    parts.set_item("prices", prices)?;
    parts.set_item("bar", (!bar.is_nan()).then_some(bar))?;
    parts.set_item("draws", draws.iter().map(|draw| (draw.arm, draw.bar, draw.shown)).collect::<Vec<_>>())?;
    parts.set_item("run", run)?;
    parts.set_item("step", step)?;
    parts.set_item("level", aim.level)?;
    parts.set_item("noise", aim.noise)?;
    parts.set_item("t", latest.t)?;
    parts.set_item("last_arm", latest.last_arm)?;
    parts.set_item("last_reward", latest.last_reward)?;
    parts.set_item("is_withheld", latest.is_withheld == 1)?;
    parts.set_item("counts", counts.into_pyarray(py))?;
    parts.set_item("sums", sums)?;
    parts.set_item("means", means)?;
    parts.set_item("news", news.iter().map(|pull| (pull.arm, pull.reward)).collect::<Vec<_>>())?;
    parts.set_item("heap", Heap(heap))?;
    parts.set_item("rng", Rng(Box::new(rng)))?;
    parts.set_item("fault", fault)?;
    Ok(parts)
}

//! The evaluator, running under fuel and a memory cap.

mod config;
mod export_sets;
mod image;
#[cfg(target_os = "linux")]
mod memory;
#[cfg(test)]
mod worst;

use std::sync::OnceLock;

use anyhow::{Result, anyhow};
use wasmtime::component::{Instance, InstancePre, Linker};
use wasmtime::{StoreLimits, StoreLimitsBuilder};

use self::export_sets::EXPORT_SETS;
pub use self::export_sets::ExportSet;
use self::image::Core;
pub use self::image::Image;

mod bindings {
    wasmtime::component::bindgen!({
        path: ["wit/public", "wit/internal"],
        world: "holdshort:internal/component",
        additional_derives: [PartialEq, Eq],
    });
}

/// The types of the boundary.
pub mod wit {
    pub use super::bindings::exports::holdshort::evaluator::*;
    pub use super::bindings::exports::holdshort::internal::*;
}

type Store = wasmtime::Store<StoreLimits>;

/// What one call may spend. bench/README.md gives what the largest legal inputs need.
#[derive(Clone, Copy)]
pub struct Budget {
    fuel: u64,
    memory_bytes: usize,
}

impl Budget {
    /// For policies, requests and catalogs.
    pub const ACTIONS: Self = Self { fuel: 10_000_000_000, memory_bytes: 64 << 20 };
    /// For shell strings and command rules.
    pub const COMMANDS: Self = Self { fuel: 1_000_000_000_000, memory_bytes: 512 << 20 };
    /// For anything that can hold a project's tree.
    pub const TREES: Self = Self { fuel: 10_000_000_000_000, memory_bytes: 2_000 << 20 };

    #[cfg(test)]
    pub const fn new(fuel: u64, memory_bytes: usize) -> Self {
        Self { fuel, memory_bytes }
    }
}

/// One instance of the evaluator. After a trap, every later call fails too.
pub struct Engine {
    store: Store,
    linked: &'static InstancePre<StoreLimits>,
    instance: Instance,
    fuel: u64,
    loaded: Loaded,
}

impl Engine {
    pub fn new(budget: Budget) -> Result<Self> {
        Self::with(ExportSet::Whole, budget)
    }

    pub fn with(export_set: ExportSet, budget: Budget) -> Result<Self> {
        let linked = linked(export_set)?;
        let limits = StoreLimitsBuilder::new().memory_size(budget.memory_bytes).build();
        let mut store = Store::new(linked.engine(), limits);
        store.limiter(|limits| limits);
        store.set_fuel(budget.fuel)?;
        // What comes out of the evaluator is bounded by its memory.
        store.set_hostcall_fuel(budget.memory_bytes);
        let instance = linked.instantiate(&mut store)?;
        Ok(Self { store, linked, instance, fuel: budget.fuel, loaded: Loaded::default() })
    }
}

/// An export set gets the evaluator's module and nothing else, so a module with any import would not load.
fn linked(export_set: ExportSet) -> Result<&'static InstancePre<StoreLimits>> {
    type Linked = OnceLock<wasmtime::Result<InstancePre<StoreLimits>>>;
    static CORE: OnceLock<wasmtime::Result<Core>> = OnceLock::new();
    static LINKED: [Linked; EXPORT_SETS.len()] = [const { OnceLock::new() }; EXPORT_SETS.len()];
    let link = || {
        let core = CORE.get_or_init(Core::load).as_ref();
        let core = core.map_err(|error| wasmtime::format_err!("{error:#}"))?;
        let mut linker = Linker::new(core.module.engine());
        linker.root().module("core", &core.module)?;
        linker.instantiate_pre(&core.export_set(export_set)?)
    };
    let linked =
        LINKED.get(export_set as usize).ok_or_else(|| anyhow!("no export set {export_set:?}"))?;
    linked.get_or_init(link).as_ref().map_err(|error| anyhow!("{error:#}"))
}

/// Gives the engine a method for each interface. An interface's types are checked on first use,
/// so a command pays only for those it calls.
macro_rules! interfaces {
    ($($name:ident),+ $(,)?) => {
        #[derive(Default)]
        struct Loaded {
            $($name: Option<wit::$name::Guest>),+
        }

        impl Engine {$(
            /// Makes one call, on full fuel.
            pub fn $name<T>(
                &mut self,
                call: impl FnOnce(&wit::$name::Guest, &mut Store) -> wasmtime::Result<T>,
            ) -> Result<T> {
                let guest = match &mut self.loaded.$name {
                    Some(guest) => guest,
                    empty => {
                        let indices = wit::$name::GuestIndices::new(self.linked)?;
                        empty.insert(indices.load(&mut self.store, &self.instance)?)
                    }
                };
                self.store.set_fuel(self.fuel)?;
                Ok(call(guest, &mut self.store)?)
            }
        )+}
    };
}

interfaces! {
    actions,
    commands,
    hooks,
    embedding,
    tree,
    checks,
    captures,
    execution,
    gate,
    changes,
    onboarding,
    authoring,
    sources,
    snapshots,
    session,
}

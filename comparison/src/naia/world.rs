//! The storage that naia asks of a game, at its cheapest: an array, with one component an entity.

use naia_shared::{
    ComponentFieldUpdate, ComponentKind, ComponentKinds, ComponentUpdate,
    EntityAndGlobalEntityConverter, GlobalWorldManagerType, LocalEntityAndGlobalEntityConverter,
    ReplicaDynMutWrapper, ReplicaDynRefWrapper, ReplicaMutTrait, ReplicaMutWrapper,
    ReplicaRefTrait, ReplicaRefWrapper, Replicate, ReplicatedComponent, SerdeErr, WorldMutType,
    WorldRefType,
};

/// A place in the array. None is used twice.
pub type Entity = usize;

enum Slot {
    Despawned,
    Bare,
    Holding(Box<dyn Replicate>),
}

#[derive(Default)]
pub struct World(Vec<Slot>);

impl World {
    fn replica(&self, entity: Entity) -> Option<&dyn Replicate> {
        let Slot::Holding(replica) = self.0.get(entity)? else { return None };
        Some(replica.as_ref())
    }

    fn replica_mut(&mut self, entity: Entity) -> Option<&mut dyn Replicate> {
        let Slot::Holding(replica) = self.0.get_mut(entity)? else { return None };
        Some(replica.as_mut())
    }

    fn get<R: Replicate>(&self, entity: Entity) -> Option<&R> {
        self.replica(entity)?.to_any().downcast_ref()
    }

    pub fn get_mut<R: Replicate>(&mut self, entity: Entity) -> Option<&mut R> {
        self.replica_mut(entity)?.to_any_mut().downcast_mut()
    }

    pub fn all<R: Replicate>(&self) -> impl Iterator<Item = &R> {
        (0..self.0.len()).filter_map(|entity| self.get(entity))
    }
}

/// A reference, in the form that naia's wrappers take.
struct Borrowed<T>(T);

impl<R: Replicate> ReplicaRefTrait<R> for Borrowed<&R> {
    fn to_ref(&self) -> &R {
        self.0
    }
}

impl<R: Replicate> ReplicaRefTrait<R> for Borrowed<&mut R> {
    fn to_ref(&self) -> &R {
        self.0
    }
}

impl<R: Replicate> ReplicaMutTrait<R> for Borrowed<&mut R> {
    fn to_mut(&mut self) -> &mut R {
        self.0
    }
}

// An entity here has one component, so the kinds that naia passes need no test.
macro_rules! readable {
    ($world:ty) => {
        impl WorldRefType<Entity> for $world {
            fn has_entity(&self, entity: &Entity) -> bool {
                matches!(self.0.get(*entity), Some(Slot::Bare | Slot::Holding(_)))
            }

            fn entities(&self) -> Vec<Entity> {
                (0..self.0.len()).filter(|entity| self.has_entity(entity)).collect()
            }

            fn has_component<R: ReplicatedComponent>(&self, entity: &Entity) -> bool {
                self.get::<R>(*entity).is_some()
            }

            fn has_component_of_kind(&self, entity: &Entity, _: &ComponentKind) -> bool {
                self.replica(*entity).is_some()
            }

            fn component<'a, R: ReplicatedComponent>(
                &'a self,
                entity: &Entity,
            ) -> Option<ReplicaRefWrapper<'a, R>> {
                Some(ReplicaRefWrapper::new(Borrowed(self.get::<R>(*entity)?)))
            }

            fn component_of_kind<'a>(
                &'a self,
                entity: &Entity,
                _: &ComponentKind,
            ) -> Option<ReplicaDynRefWrapper<'a>> {
                Some(ReplicaDynRefWrapper::new(self.replica(*entity)?.dyn_ref()))
            }
        }
    };
}

readable!(&World);
readable!(&mut World);

/// Methods that only prediction and clients' authority call.
macro_rules! unused {
    ($($name:ident($($parameter:ty),*) $(-> $output:ty)?;)*) => {$(
        fn $name(&mut self, $(_: $parameter),*) $(-> $output)? {
            unreachable!("no workload calls {}", stringify!($name))
        }
    )*};
}

type Converter<'a> = &'a dyn EntityAndGlobalEntityConverter<Entity>;
type Manager<'a> = &'a dyn GlobalWorldManagerType;

impl WorldMutType<Entity> for &mut World {
    fn spawn_entity(&mut self) -> Entity {
        self.0.push(Slot::Bare);
        self.0.len() - 1
    }

    fn despawn_entity(&mut self, entity: &Entity) {
        self.0[*entity] = Slot::Despawned;
    }

    fn component_kinds(&mut self, entity: &Entity) -> Vec<ComponentKind> {
        Vec::from_iter(self.replica(*entity).map(|replica| replica.kind()))
    }

    fn component_mut<'a, R: ReplicatedComponent>(
        &'a mut self,
        entity: &Entity,
    ) -> Option<ReplicaMutWrapper<'a, R>> {
        Some(ReplicaMutWrapper::new(Borrowed(self.get_mut::<R>(*entity)?)))
    }

    fn component_mut_of_kind<'a>(
        &'a mut self,
        entity: &Entity,
        _: &ComponentKind,
    ) -> Option<ReplicaDynMutWrapper<'a>> {
        Some(ReplicaDynMutWrapper::new(self.replica_mut(*entity)?.dyn_mut()))
    }

    fn component_apply_update(
        &mut self,
        converter: &dyn LocalEntityAndGlobalEntityConverter,
        entity: &Entity,
        _: &ComponentKind,
        update: ComponentUpdate,
    ) -> Result<(), SerdeErr> {
        let replica = self.replica_mut(*entity);
        replica.map_or(Ok(()), |replica| replica.read_apply_update(converter, update))
    }

    fn component_apply_field_update(
        &mut self,
        converter: &dyn LocalEntityAndGlobalEntityConverter,
        entity: &Entity,
        _: &ComponentKind,
        update: ComponentFieldUpdate,
    ) -> Result<(), SerdeErr> {
        let replica = self.replica_mut(*entity);
        replica.map_or(Ok(()), |replica| replica.read_apply_field_update(converter, update))
    }

    fn insert_component<R: ReplicatedComponent>(&mut self, entity: &Entity, component: R) {
        self.insert_boxed_component(entity, Box::new(component));
    }

    fn insert_boxed_component(&mut self, entity: &Entity, component: Box<dyn Replicate>) {
        self.0[*entity] = Slot::Holding(component);
    }

    fn remove_component<R: ReplicatedComponent>(&mut self, entity: &Entity) -> Option<R> {
        let replica = self.remove_component_of_kind(entity, &ComponentKind::of::<R>())?;
        replica.to_boxed_any().downcast().ok().map(|component| *component)
    }

    fn remove_component_of_kind(
        &mut self,
        entity: &Entity,
        _: &ComponentKind,
    ) -> Option<Box<dyn Replicate>> {
        self.replica(*entity)?;
        let slot = std::mem::replace(&mut self.0[*entity], Slot::Bare);
        let Slot::Holding(replica) = slot else { return None };
        Some(replica)
    }

    unused! {
        local_duplicate_entity(&Entity) -> Entity;
        local_duplicate_components(&Entity, &Entity);
        mirror_entities(&Entity, &Entity);
        mirror_components(&Entity, &Entity, &ComponentKind);
        entity_publish(&ComponentKinds, Converter, Manager, &Entity);
        component_publish(&ComponentKinds, Converter, Manager, &Entity, &ComponentKind);
        entity_unpublish(&Entity);
        component_unpublish(&Entity, &ComponentKind);
        entity_enable_delegation(&ComponentKinds, Converter, Manager, &Entity);
        component_enable_delegation(&ComponentKinds, Converter, Manager, &Entity, &ComponentKind);
        entity_disable_delegation(&Entity);
        component_disable_delegation(&Entity, &ComponentKind);
    }
}

use bunchwire::*;

#[derive(Actor)]
#[net(cull_distance = 150.0, priority = 3.0, rpcs(Reload))]
struct Soldier {
    #[net(position, step = 0.01)] position: [f32; 3],
    #[net(owner_only)] ammo: u8,   // DOREPLIFETIME_CONDITION(ASoldier, Ammo, COND_OwnerOnly)
}

#[derive(Rpc)]
#[net(server, reliable)]           // UFUNCTION(Server, Reliable)
struct Reload;

#[test]
fn the_class_builds() -> crate::Outcome {
    Schema::builder().actor::<Soldier>().build()?;
    Ok(())
}

extends "res://tests/rig.gd"
## Bodies that the server moves, as they are drawn and rewound.


func start(scene: PackedScene, motion: Dictionary) -> Node:
	var body := spawn(scene)
	configured(body.get_node("Motor"), motion)
	return body


func is_at(body: Node, place: Variant) -> bool:
	var is_3d := body is Node3D
	var query = (
		PhysicsPointQueryParameters3D.new() if is_3d else PhysicsPointQueryParameters2D.new()
	)
	configured(query, {position = place, collide_with_areas = true})
	var world = body.get_world_3d() if is_3d else body.get_world_2d()
	return world.direct_space_state.intersect_point(query).any(func(it): return it.collider == body)


func shoot_at_each(bodies: Array) -> void:
	for body in bodies:
		add_mover(body, Vector3.ONE * 0.5)
	serve()
	var ann := await join("Ann")
	for scene in scenes:
		var target := start(scene, {swing = Vector3(8, 0, 0)})
		var copy := await only(ann, scene)
		await until("it is fast", func(): return target.get_node("Motor").time > PI / 2)
		var seen = copy.position
		var present = target.position
		var look := func(): return [is_at(target, seen), is_at(target, present)]
		var then: Array = server.rewinder.rewind(ann.rewinder.get_view(), null, look)
		same([copy.name, then, look.call()], [copy.name, [true, false], [false, true]])
		target.queue_free()


func test_each_body_3d_is_rewound_to_where_it_was_drawn():
	var rigid := configured(RigidBody3D.new(), {freeze = true})
	await shoot_at_each(
		[AnimatableBody3D.new(), CharacterBody3D.new(), StaticBody3D.new(), Area3D.new(), rigid]
	)


func test_each_body_2d_is_too():
	var rigid := configured(RigidBody2D.new(), {freeze = true})
	await shoot_at_each(
		[AnimatableBody2D.new(), CharacterBody2D.new(), StaticBody2D.new(), Area2D.new(), rigid]
	)


func test_an_animatable_body_both_moves_and_turns_on_a_client():
	add_mover(AnimatableBody3D.new(), Vector3.ONE, ["position", "rotation"])
	add_mover(AnimatableBody2D.new(), Vector3.ONE, ["position", "rotation"])
	serve()
	var ann := await join("Ann")
	for scene in scenes:
		var body := start(scene, {swing = Vector3(3, 0, 0), spin = 1.0})
		var copy := await only(ann, scene)
		await until("it is under way", func(): return body.get_node("Motor").time > 1)
		var places := {}
		for frame in 30:
			places[copy.position] = true
			await frames(1)
		check(places.size() > 15, "it has been at %d places" % places.size())

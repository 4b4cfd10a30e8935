extends "res://tests/rig.gd"

const UNIT := Vector3.ONE


## A floor, and a wall at x = 6.
func add_course(new_body: Callable) -> void:
	var ground := solid(new_body.call(), Vector3(100, 1, 100), Vector3(0, -1, 0))
	add_map(
		"course",
		{Floor = ground, Wall = solid(new_body.call(), Vector3(1, 50, 50), Vector3(6, 0, 0))}
	)


func add_runner(inputs := []) -> PackedScene:
	add_course(StaticBody3D.new)
	var settings := {movement = Movement.PREDICTED, inputs = ["stick", "jump", "fire"] + inputs}
	return add_scene(
		"runner", solid(scripted("runner"), UNIT), ["jumps", "wall_jumps", "health"], settings
	)


func run_the_course(scene: PackedScene) -> void:
	serve()
	give_pawns(scene)
	var ann := await join("Ann")
	var pawn := await pawn_of(ann)
	var real := server.roster.get_pawn(ann.roster.get_local_player())
	await frames(60)

	var start = pawn.position
	pawn.controls = {stick = 1.0}
	await frames(1)
	check(pawn.position.x > start.x and real.position.x == start.x, "it answers in the same frame")

	var corrections: float = ann.get_traffic().corrections
	pawn.controls = {stick = 1.0, jump = true}
	await until("it has climbed the wall", func(): return pawn.wall_jumps >= 5)
	pawn.controls = {stick = 0.0, jump = false}
	var jumps := [pawn.jumps, pawn.wall_jumps]
	var has_landed := func(): return absf(pawn.position.y - start.y) < 0.1
	await until(
		"both have landed", func(): return has_landed.call() and pawn.position == real.position
	)
	same([real.jumps, real.wall_jumps], jumps)
	same(ann.get_traffic().corrections, corrections)

	real.position = start
	await until("the server has had its way", func(): return pawn.position == start)


func test_a_character_body_3d_is_predicted_with_its_floors_and_walls():
	await run_the_course(add_runner())


func test_a_character_body_2d_is_too():
	add_course(StaticBody2D.new)
	var settings := {movement = Movement.PREDICTED, inputs = ["stick", "jump"]}
	await run_the_course(
		add_scene("runner", solid(scripted("runner_2d"), UNIT), ["jumps", "wall_jumps"], settings)
	)


func test_a_heading_is_the_players_own_and_stays_while_it_is_away():
	var scene := add_runner(["rotation:y"])
	serve()
	give_pawns(scene)
	var ann := await join("Ann")
	var pawn := await pawn_of(ann)
	var real := server.roster.get_pawn(ann.roster.get_local_player())
	for frame in 100:
		pawn.rotation.y += 0.0002
		await frames(1)
	check(is_equal_approx(pawn.rotation.y, 0.02), "turns below the precision add up")
	await until("the server has it", func(): return absf(real.rotation.y - 0.02) < 0.001)
	ann.leave()
	await frames(90)
	check(absf(real.rotation.y - 0.02) < 0.001, "it has not turned back")


func test_a_listen_servers_player_and_a_bot_take_steps_too():
	var scene := add_runner()
	server = new_session()
	give_pawns(scene)
	server.host("Host", 0)
	var pawn := await pawn_of(server)
	var bot := spawn(scene, {position = Vector3(0, 0, 9), stick = -1.0})
	await frames(10)
	pawn.controls = {stick = 1.0}
	await until("both have run", func(): return pawn.position.x > 2 and bot.position.x < -2)


func test_a_shot_hits_what_its_player_saw():
	var target_scene := add_scene("target", solid(scripted("flyer"), UNIT * 0.5), ["position"])
	var scene := add_runner()
	serve()
	give_pawns(scene)
	var target := spawn(target_scene, {position = Vector3(-20, 5, 0), speed = 10.0})
	var ann := await join("Ann")
	var pawn := await pawn_of(ann)
	var copy := await only(ann, target_scene)
	var real := server.roster.get_pawn(ann.roster.get_local_player())
	await frames(60)

	var aims := []
	var hits := []
	var cast := func(to: Vector3):
		var ray := PhysicsRayQueryParameters3D.create(to + Vector3.RIGHT, to)
		return real.get_world_3d().direct_space_state.intersect_ray(ray).get("collider") == target
	real.get_node("Net").acted.connect(
		func(action: BunchwireAction):
			var present: Vector3 = target.position
			var aim: Vector3 = aims[hits.size()]
			hits.append(
				[
					action.rewind(cast.bind(aim)),
					cast.call(aim),
					cast.call(present),
					target.position == present
				]
			)
	)
	for shot in 10:
		aims.append(copy.position)
		pawn.controls = {fire = true}
		await until("the server has judged it", func(): return hits.size() == aims.size())
		same(hits[-1], [true, false, true, true])


func test_an_action_that_the_server_overrules_is_told():
	var scene := add_runner()
	serve()
	give_pawns(scene)
	var ann := await join("Ann")
	var pawn := await pawn_of(ann)
	server.roster.get_pawn(ann.roster.get_local_player()).get_node("Net").acted.connect(
		func(it): it.overrule()
	)
	var actions := heard(pawn.get_node("Net").acted)
	var undone := heard(pawn.get_node("Net").overruled)
	pawn.controls = {fire = true}
	await until("it is undone", func(): return undone.size() > 0)
	same([actions.size(), actions[0][0].value, undone], [1, "shot", [[actions[0][0].number]]])


func test_an_owner_moves_its_body_within_what_the_server_allows():
	var settings := {movement = Movement.OWNER, max_speed = 8}
	var scene := add_scene("driver", scripted("driver"), [], settings)
	serve()
	give_pawns(scene)
	var ann := await join("Ann")
	var pawn := await pawn_of(ann)
	var real := server.roster.get_pawn(ann.roster.get_local_player())
	await until("Ann has it", func(): return pawn.is_multiplayer_authority())
	same([real.is_multiplayer_authority(), real.get_node("Net").is_moved_here()], [false, false])

	pawn.speed = 5.0
	await frames(1)
	check(pawn.position.x > 0, "it moves at once")
	await until("the server follows", func(): return real.position.x > 3)
	pawn.speed = 0.0
	await until("both agree", func(): return absf(real.position.x - pawn.position.x) < 0.001)

	var allowed: Vector3 = pawn.position
	pawn.position.z = 500
	await until("the jump is refused", func(): return pawn.position.z < 1)
	check(real.position.distance_to(allowed) < 1, "the server has not followed")

	pawn.speed = 5.0
	await until("it is at the limit", func(): return real.position.x == 10)
	pawn.speed = 0.0
	await until("it is corrected", func(): return pawn.position.x == 10)

	real.position = Vector3(-300, 0, 0)
	real.get_node("Net").teleport()
	await until("the server has moved it", func(): return pawn.position.x == -300)


func test_a_view_rewinds_for_an_owner_that_shoots_by_rpc():
	var scene := add_scene("target", scripted("flyer"), ["position"])
	serve()
	var target := spawn(scene, {speed = 10.0})
	var ann := await join("Ann")
	var copy := await only(ann, scene)
	await frames(60)
	var past: Vector3 = server.rewinder.rewind(
		ann.rewinder.get_view(), null, func(): return target.position
	)
	check(past.distance_to(copy.position) < 0.25, "%s is as seen: %s" % [past, copy.position])
	check(target.position.distance_to(past) > 0.5, "the present is later")


func test_what_no_step_changes_is_set_once_and_a_step_is_announced_once():
	var scene := add_runner()
	serve()
	give_pawns(scene)
	var ann := await join("Ann")
	var pawn := await pawn_of(ann)
	var real := server.roster.get_pawn(ann.roster.get_local_player())
	await frames(30)
	var told := []
	var note := func(path, value): told.append([path, value, pawn.get(path)])
	pawn.get_node("Net").changed.connect(note)
	pawn.controls = {stick = -1.0, jump = true}
	await frames(1)
	pawn.controls.jump = false
	real.health -= 10.0 / 3
	await until("it has come", func(): return pawn.health < 100 and real.jumps == 1)
	await frames(30)
	same([real.sets, pawn.sets], [1, 1])
	told = told.filter(func(it): return it[0] != "velocity")
	same(told, [["jumps", 1, 1], ["health", pawn.health, pawn.health]])


func test_a_paused_or_disabled_pawn_takes_no_steps():
	var scene := add_runner()
	serve()
	var bot := spawn(scene, {stick = -1.0})
	await until("it runs", func(): return bot.position.x < -1)
	var stops := [[get_tree(), "paused", true], [bot, "process_mode", PROCESS_MODE_DISABLED]]
	for stop in stops:
		var before = stop[0].get(stop[1])
		stop[0].set(stop[1], stop[2])
		var place: Vector3 = bot.position
		await frames(10)
		same(bot.position, place)
		stop[0].set(stop[1], before)
		await until("it runs again", func(): return bot.position != place)


func test_an_animatable_body_is_rewound():
	var scene := add_scene("lift", solid(AnimatableBody3D.new(), UNIT), ["position"])
	serve()
	var lift := spawn(scene)
	await frames(10)
	var view := server.rewinder.get_view() - 2
	lift.position.y = 10
	await frames(5)
	var ray := PhysicsRayQueryParameters3D.create(Vector3.RIGHT * 3, Vector3.ZERO)
	var cast := func(): return lift.get_world_3d().direct_space_state.intersect_ray(ray).size() > 0
	same(
		[server.rewinder.rewind(view, null, cast), cast.call(), lift.sync_to_physics],
		[true, false, true]
	)
	await frames(2)
	same(lift.position.y, 10.0)

extends "res://tests/rig.gd"
## Godot's other threads load and build scenes, in games and in the editor.

const REFUSAL := "only the main thread"


func on_thread(work: Callable) -> Variant:
	var thread := Thread.new()
	thread.start(work)
	await until("the thread is done", func(): return not thread.is_alive())
	return thread.wait_to_finish()


func test_scenes_that_are_loaded_and_instantiated_in_the_background_are_replicated():
	ResourceLoader.load_threaded_request("res://crate.tscn", "", true)
	scenes = [ResourceLoader.load_threaded_get("res://crate.tscn")]
	serve()
	var ann := await join("Ann")
	var crate: Node3D = await on_thread(scenes[0].instantiate)
	server.add_child(crate)
	await only(ann, scenes[0])


func test_a_session_that_is_instantiated_in_the_background_runs():
	var main: Node = await on_thread(func(): return load("res://main.tscn").instantiate())
	add_child(main)
	main.session.listen_address = "127.0.0.1"
	same(main.session.host("Ann", 0), OK)
	await pawn_of(main.session)


func test_a_running_session_refuses_other_threads():
	var scene := add_scene("thing", scripted("thing"), ["count"])
	serve()
	var ann := await join("Ann")
	var thing := spawn(scene)
	var copy := await only(ann, scene)
	var net: BunchwireActor = thing.get_node("Net")
	var api := server.multiplayer
	var calls := {
		server.leave: FAILED,
		server.serve.bind(0): FAILED,
		server.is_running: false,
		server.roster.get_players: PackedInt32Array(),
		server.checkpoint.save.bind("score", 1): FAILED,
		api.get_unique_id: 0,
		net.is_mine: false,
		net.set_group.bind(1): FAILED,
	}
	for call: Callable in calls:
		expect_error(REFUSAL)
		same(await on_thread(call), calls[call])

	thing.count = 7
	await until("the match goes on", func(): return copy.count == 7)
	server.remove_child(thing)
	await until_none(ann, scene)
	await on_thread(func(): thing.free())

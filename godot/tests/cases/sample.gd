extends "res://tests/rig.gd"


## The runner has started the Rust sample's server, and saved its schema.
func play_on_the_sample_server(port: String, schema: String):
	var settings := {movement = Movement.PREDICTED, inputs = ["walk", "trigger"]}
	var scene := add_scene("character", scripted("sample_character"), ["health", "seat"], settings)
	var ball := add_scene("ball", Node2D.new(), ["position"])
	var ann := new_session(
		{schema_file = schema, step_rate = 30, settings = PackedStringArray(BAD_LINK)}
	)
	same(ann.join("127.0.0.1:" + port, "Ann"), OK)
	var pawn := await pawn_of(ann)
	same([pawn.health, pawn.seat], [100, null])
	await until("there is a ball", func(): return actors(ann, ball).size() > 0)

	var start: Vector3 = pawn.position
	pawn.controls = {walk = Vector2.RIGHT, trigger = "Beam"}
	await frames(1)
	check(pawn.position.x > start.x, "it answers in the same frame")
	await until("the server has it walk and fire", func(): return pawn.shots.size() >= 3)
	check(pawn.position.x > start.x + 3, "the server has not put it back")
	same(actors(ann, scene).filter(func(it): return it.get_node("Net").is_mine()).size(), 1)

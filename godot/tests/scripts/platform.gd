extends Node
## The server swings its parent to and fro, and turns it.

var swing := Vector3.ZERO
var spin := 0.0
var time := 0.0


func _physics_process(delta: float) -> void:
	if not multiplayer.is_server():
		return
	time += delta
	var body := get_parent()
	var place := swing * sin(2.0 * time)
	if body is Node3D:
		body.transform = Transform3D(Basis(Vector3.UP, spin * time), place)
	else:
		body.transform = Transform2D(spin * time, 100 * Vector2(place.x, -place.y))

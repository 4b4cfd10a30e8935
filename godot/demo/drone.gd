extends StaticBody3D
## A target that the server flies in a circle. Clients need no code for it.

const RADIUS := 9.0
const SPEED := 5.0


func _physics_process(delta: float) -> void:
	if multiplayer.is_server():
		var flat := Vector2(position.x, position.z).rotated(SPEED / RADIUS * delta)
		flat = flat.normalized() * RADIUS
		position = Vector3(flat.x, position.y, flat.y)

extends CharacterBody3D
## The server flies it along z.

var speed := 0.0


func _physics_process(delta: float) -> void:
	if multiplayer.is_server():
		position.z += speed * delta

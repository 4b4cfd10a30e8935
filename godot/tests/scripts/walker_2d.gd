extends CharacterBody2D

var speed := 0.0


func _physics_process(delta: float) -> void:
	if $Net.is_moved_here():
		velocity = Vector2(100 * speed, velocity.y + 3000.0 * delta)
		move_and_slide()

extends CharacterBody2D

var stick := 0.0
var jump := false
var jumps := 0
var wall_jumps := 0

var controls := {}


func _gather_input() -> void:
	for input in controls:
		set(input, controls[input])


func _step(delta: float) -> void:
	velocity.x = 500.0 * stick
	if not is_on_floor():
		velocity.y += 3000.0 * delta
	if jump and (is_on_floor() or (is_on_wall() and velocity.y > 0)):
		jumps += 1
		wall_jumps += int(not is_on_floor())
		velocity.y = -500.0
	move_and_slide()

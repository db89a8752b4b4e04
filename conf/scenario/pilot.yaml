_target_: simstudy.scenarios.pilot.Pilot

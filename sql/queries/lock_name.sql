-- Writers of one name take turns, until their transactions end. An upgrade waits for them all.
SELECT pg_advisory_xact_lock_shared(hashtext('terrain.schema'), 0),
    pg_advisory_xact_lock(hashtext('terrain.map'), hashtext(%(name)s))

-- Woken by its own timer, the backend has the emulator to itself. A client on another CPU would
-- take turns with it, and so stretch a short delay.
select count(pg_sleep(0.004)) from generate_series(1, 1000);

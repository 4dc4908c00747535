-- A fix is worked out when it is asked for, from the few steps that failed. So no fix is stored.
CREATE INDEX failed_steps ON steps (number, failure, at, rewound, paths) WHERE failure IS NOT NULL;

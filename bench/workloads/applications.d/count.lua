-- SPDX-License-Identifier: GPL-2.0
-- Stop wrk after a number of responses. By itself it stops only after a time.

local left

function init(args)
	left = tonumber(args[1])
end

function response(status)
	left = left - 1
	if status ~= 200 or left == 0 then
		os.exit(status == 200 and 0 or 1)
	end
end
